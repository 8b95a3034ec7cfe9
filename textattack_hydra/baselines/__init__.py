"""The attacks that HydraText is compared with."""
