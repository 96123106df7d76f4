from nsc.progress import progress


def test_only_the_outer_stages_leave_a_line(capsys):
    with progress("Outer", 3) as advance:
        for _ in range(3):
            with progress("Inner", 2) as step:
                step(2)
            advance(1)
    with progress("Next", 2) as advance:
        advance(1)
    lines = [line.split() for line in capsys.readouterr().err.splitlines() if line]
    assert [(line[0], line[2]) for line in lines] == [("Outer", "100%"), ("Next", "50%")]
