"""What English says about which names are one entity."""
