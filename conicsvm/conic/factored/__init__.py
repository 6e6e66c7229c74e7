"""The record of sample rows: the many constraints that each involve one sample, kept unexpanded."""
