"""Small models that run in this process, on the CPU.
They need `supportpilot[local]`, so this is imported only where that is installed."""
