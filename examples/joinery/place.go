package main

import "github.com/spf13/cobra"

func newPlaceCommand() *cobra.Command { return &cobra.Command{Use: "place", Hidden: true} }
