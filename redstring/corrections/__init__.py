"""The user's corrections, applied to documents that are extracted, joined and embedded already.

`matching` finds what they mean in each document, `editing` makes those changes, and `withheld` keeps what
was there before. So a correction costs no call, and taking it back loses nothing.
`review` writes the sheet in which a user makes corrections, and `decisions` reads it back.
"""
