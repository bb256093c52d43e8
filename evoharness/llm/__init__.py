"""The Anthropic client, prices, the spend limit, and stored replies."""
