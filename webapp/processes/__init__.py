"""The node, the workers and the portal as processes: starting, watching and stopping them."""
