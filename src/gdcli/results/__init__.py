"""What the commands return, with every finding put into words."""
