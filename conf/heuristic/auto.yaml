# containment where there are frames, and else k_ba.
name: auto
