"""Access control: sign-in, invitations, members and visitors."""
