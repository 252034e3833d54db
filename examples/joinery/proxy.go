package main

import "github.com/spf13/cobra"

func newProxyCommand() *cobra.Command { return &cobra.Command{Use: "proxy", Hidden: true} }
