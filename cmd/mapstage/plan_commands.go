package main

// reportCommands are the commands that work on saved maps.
type reportCommands struct{}
