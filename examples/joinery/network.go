package main

import "github.com/spf13/cobra"

func newNetworkCommand() *cobra.Command { return &cobra.Command{Use: "network", Hidden: true} }
