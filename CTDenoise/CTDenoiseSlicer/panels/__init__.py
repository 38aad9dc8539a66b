"""The sections of the CTDenoise panel, and what all sections share."""
