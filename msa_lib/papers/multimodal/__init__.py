"""What the chapters on videos share."""
