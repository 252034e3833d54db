package main

import "github.com/spf13/cobra"

func newPoolsCommand() *cobra.Command { return &cobra.Command{Use: "pools", Hidden: true} }
