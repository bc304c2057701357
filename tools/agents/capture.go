package main

func writeFixtures(string, []result) error { return nil }
