"""The eye network: rendered training crops, the network, and its training."""
