// Command aotc compiles differentiable array programs, written in Go, ahead of time.
// Run aotc help for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/aotc/aotc/internal/command"
)

func main() { os.Exit(run()) }

func run() int {
	// The ballast is never touched, so it takes no memory. It makes the collector wait for this much
	// garbage, where it would otherwise run every 4 MB and take a fifth of the time of a small build.
	ballast := make([]byte, 64<<20)
	defer runtime.KeepAlive(ballast)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	err := app(command.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}).RunContext(ctx, os.Args)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, command.Relative(err.Error()))
	// The library's only error with a status of its own is for help on an unknown command.
	if _, unknown := err.(cli.ExitCoder); unknown && !errors.As(err, new(*exec.ExitError)) || errors.As(err, new(command.UsageError)) { //nolint:errorlint // it is not wrapped
		fmt.Fprintln(os.Stderr, "run 'aotc help' for usage")
		return 2
	}
	return 1
}

func usageError(_ *cli.Context, err error, _ bool) error { return command.UsageError(err.Error()) }

// arguments returns the command's arguments, whose number must be from least to most.
func arguments(c *cli.Context, least, most int) ([]string, error) {
	args := c.Args().Slice()
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			return nil, command.UsageError("flags come before arguments: move " + arg)
		}
	}
	if len(args) < least || len(args) > most {
		return nil, command.UsageError("usage: aotc " + c.Command.Name + " [flags] " + c.Command.ArgsUsage)
	}
	return args, nil
}

func app(streams command.Streams) *cli.App {
	commands := []*cli.Command{
		buildCommand(streams), runCommand(streams), showCommand(streams), importCommand(streams), cacheCommand(streams),
		initCommand(streams), doctorCommand(streams), completionCommand(streams),
	}
	for _, c := range commands {
		c.OnUsageError, c.HideHelpCommand = usageError, true
	}
	return &cli.App{
		Name: "aotc", Usage: "compile differentiable array programs ahead of time", Commands: commands, Version: command.Version(),
		Description: "To start:\n\n   aotc init && make run\n\nFor a command's flags and examples:\n\n   aotc help build",
		Writer:      streams.Out, ErrWriter: streams.Err, OnUsageError: usageError,
		ExitErrHandler: func(*cli.Context, error) {},
		Action: func(c *cli.Context) error {
			if c.NArg() == 0 {
				return command.UsageError("give a command: " + strings.ReplaceAll(words(commands, nil), " ", ", "))
			}
			return command.UsageError(fmt.Sprintf("unknown command %q", c.Args().First()))
		},
	}
}
