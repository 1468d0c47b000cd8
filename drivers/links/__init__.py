"""Connections to instruments. Every failure comes out as an InstrumentError."""
