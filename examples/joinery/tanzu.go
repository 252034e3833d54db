package main

import "github.com/spf13/cobra"

func newTanzuCommand() *cobra.Command { return &cobra.Command{Use: "tanzu", Hidden: true} }
