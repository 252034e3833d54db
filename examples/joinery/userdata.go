package main

import "github.com/spf13/cobra"

func newUserDataCommand() *cobra.Command { return &cobra.Command{Use: "userdata", Hidden: true} }
