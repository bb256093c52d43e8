"""Where evolution meets a domain."""
