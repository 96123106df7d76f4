import threading
import time
from dataclasses import replace

import pytest

from nsc import NSCError
from nsc.chat.poll import Poll
from nsc.options.chat import Chat, RequestsWritten
from nsc.options.run import Options
from tests.chat.stand_in import answer_file, asked, completion, knowing, serving, shown
from tests.chat.test_votes import question

ORACLE = knowing({f"t{term}": f"t{(term - 1) // 3}" for term in range(1, 1000)})


@pytest.fixture
def ask():
    def run(chat, asking=None):
        run.poll = Poll(Options(chat=chat))
        return run.poll.ask([asking or question()])[0]

    return run


def test_requests_run_side_by_side_and_a_repeat_sends_none(server, chat, ask, caplog):
    together = threading.Barrier(3, timeout=20)
    server.model = lambda body: (together.wait(), ORACLE(body))[1]
    with caplog.at_level("INFO", "nsc"):
        votes = ask(chat())
    assert "Sending 3 requests of about" in caplog.text and server.url in caplog.text
    assert server.bodies[0]["response_format"]["type"] == "json_schema"
    assert votes.parents[7] == [2, 2, 2] and ask(chat()) == votes and len(server.bodies) == 3
    assert ask.poll.provenance["chat_prompt_tokens"] == "300"


def test_another_server_with_the_same_model_name_is_asked_afresh(server, chat, ask):
    server.model = ORACLE
    ask(chat())
    with serving() as other:
        other.model = lambda _: completion("Bananas!")
        assert ask(chat(url=other.url)).trust == 0


def test_a_rate_limit_is_waited_out(server, chat, ask):
    times = []

    def limited(body):
        times.append(time.monotonic())
        return ORACLE(body) if len(times) > 1 else (429, {}, {"Retry-After": "0.8"})

    server.model = limited
    assert ask(chat(votes=1)).kept == 40 and times[1] - times[0] >= 0.8


@pytest.mark.parametrize("setting", ["response_format", "max_tokens", "temperature"])
def test_a_setting_that_the_server_refuses_is_left_out(server, chat, ask, setting):
    refusal = 400, {"error": {"message": f"Unsupported: {setting}"}}, {}
    server.model = lambda body: refusal if setting in body else ORACLE(body)
    assert ask(chat(concurrency=1)).kept == 120 and len(server.bodies) == 4
    assert server.bodies[0].keys() - server.bodies[-1].keys() == {setting}


def test_a_model_that_thinks_first_gets_more_room_within_the_budget(server, chat, ask):
    server.model = lambda body: completion("", "length") if "max_tokens" in body else ORACLE(body)
    assert ask(chat(concurrency=1, max_requests=3)).kept == 80 and len(server.bodies) == 3


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("hang", "gave no answer in 1 s"),
        ((401, {"error": "Bad key\nsk-secret-key"}, {}), "401.*OPENAI_API_KEY"),
        ((429, {"error": "No quota"}, {"Retry-After": "0"}), "429.*No quota.*later"),
        ((400, {"error": "Too long"}, {}), "400.*Too long"),
        ((307, {}, {"Location": "/elsewhere"}), "307"),
        ((200, "<html>", {}), "no chat completion"),
    ],
)
def test_a_failure_is_one_line_and_loses_no_answer(server, chat, ask, monkeypatch, failure, cause):
    def failing(body):
        if len(server.bodies) == 1:
            return ORACLE(body)
        return time.sleep(3) if failure == "hang" else failure

    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-key")
    server.model = failing
    with pytest.raises(NSCError, match=cause) as error:
        ask(chat(concurrency=1, timeout=1 if failure == "hang" else 30))
    assert "\n" not in str(error.value) and "secret" not in str(error.value)
    assert set(server.keys) == {"Bearer sk-secret-key"}
    server.model, server.bodies = ORACLE, []
    assert ask(chat()).kept == 120 and len(server.bodies) == 2


def test_a_server_that_is_down_is_named(chat, ask):
    with serving() as stopped:
        url = stopped.url
    with pytest.raises(NSCError, match=f"{url} cannot be reached"):
        ask(chat(url=url))


def test_a_long_list_keeps_to_its_budget_and_asks_the_least_sure_first(server, chat, ask):
    long = question(1000, sure=0.9)
    unsure = {term: {(term - 1) // 3: 0.5} for term in range(5, 1000, 10)}
    long, server.model = replace(long, chances=long.chances | unsure), ORACLE
    votes = ask(chat(max_requests=5), long)
    assert len(server.bodies) == 5 and unsure.keys() <= votes.parents.keys()
    assert votes.trust > 0.9 and "chat.max_requests=5" in ask.poll.notes()[0]
    for body in server.bodies:
        names = {*asked(body), *shown(body)["other_terms"]}
        assert len(names) < 200 and {f"t{(int(t[1:]) - 1) // 3}" for t in asked(body)} <= names
    ask(chat(max_requests=5), long)
    assert len(server.bodies) == 5
    assert len(ask(chat(votes=2), long).parents) == 1000 and not ask.poll.notes()


def test_batch_files_go_in_rounds_and_outlast_a_change_of_ranker(ask, tmp_path):
    requests, answers = tmp_path / "ask.jsonl", tmp_path / "answers.jsonl"
    long = question(400)
    with pytest.raises(RequestsWritten, match="14 requests"):
        ask(Chat("m", votes=2, requests=requests), long)
    line = answer_file(requests, answers, ORACLE)[0]
    assert (line["method"], line["url"], line["body"]["model"]) == (
        "POST",
        "/v1/chat/completions",
        "m",
    )
    answers.write_text(answers.read_text()[:-50])
    assert ask(Chat("m", votes=2, answers=answers), long).dropped.keys() == {"were no answer"}
    both = Chat("m", votes=2, requests=requests, answers=answers)
    with pytest.raises(RequestsWritten, match="1 request "):
        ask(both, long)
    answer_file(requests, answers, ORACLE)
    regrouped = replace(long, chances={term: {(term * 7) % 400: 0.1} for term in long.chances})
    votes = ask(both, regrouped)
    assert (votes.kept, votes.dropped) == (800, {})
    with pytest.raises(NSCError, match="answers no request of these terms"):
        ask(Chat("m", votes=2, answers=answers), question(30))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"url": "127.0.0.1:8000"},
        {"url": "http://ann:secret@127.0.0.1/v1"},
        {"url": "http://127.0.0.1/v1", "answers": "a"},
        {"requests": "a", "votes": 0},
    ],
)
def test_there_is_no_default_server_and_no_key_in_the_url(options):
    with pytest.raises(NSCError) as error:
        Chat("m", **options)
    assert "secret" not in str(error.value)
