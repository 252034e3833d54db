package main

import "github.com/spf13/cobra"

func newInstancesCommand() *cobra.Command { return &cobra.Command{Use: "instances", Hidden: true} }
