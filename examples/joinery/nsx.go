package main

import "github.com/spf13/cobra"

func newNSXCommand() *cobra.Command { return &cobra.Command{Use: "nsx", Hidden: true} }
