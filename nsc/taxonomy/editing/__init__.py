"""Editing a user's file in place, so that only what changed is written anew."""
