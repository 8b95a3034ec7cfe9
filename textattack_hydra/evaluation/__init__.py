"""Records in, findings out: metrics, comparisons, reports, transfer and hardening."""
