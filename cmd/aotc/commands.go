package main

import (
	"math"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/aotc/aotc/internal/command"
)

// flagChoices holds the values of some flags, by command and flag.
var flagChoices = map[string][]string{
	"build target": command.BuildTargets(), "build emit": command.Forms(), "run target": command.RunTargets(),
	"show stage": command.Stages(), "show target": command.BuildTargets(),
}

func oneOf(flag string) string { return strings.Join(flagChoices[flag], ", ") }

func buildCommand(streams command.Streams) *cli.Command {
	return &cli.Command{
		Name: "build", Usage: "write the generated package for each package that has exports", ArgsUsage: "[packages]",
		Description: "Traces the exports, compiles what the cache lacks, and writes package NAMEgen,\nor NAMEcudagen for a GPU.\n\n   aotc build ./model\n   aotc build --target amd64,cuda ./model\n   aotc build --depfile bin/aotc.d ./...\n   aotc build --check ./...",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "o", Usage: "write the generated package to `DIR`"},
			&cli.StringSliceFlag{Name: "target", Usage: "compile for `TARGETS`: " + oneOf("build target") + " (default: amd64,arm64)"},
			&cli.StringSliceFlag{Name: "emit", Usage: "also write `FORMS` beside the package: " + oneOf("build emit")},
			&cli.StringFlag{Name: "depfile", Usage: "write the inputs and outputs to `FILE`, as rules for make"},
			&cli.BoolFlag{Name: "check", Usage: "write nothing, and fail if the generated package is stale"},
			&cli.BoolFlag{Name: "json", Usage: "print a line of JSON for each artifact"},
			&cli.BoolFlag{Name: "explain", Usage: "say why each artifact that was compiled was not in the cache, and what a cache helper did"},
		},
		Action: func(c *cli.Context) error {
			patterns, err := arguments(c, 0, math.MaxInt)
			if err != nil {
				return err
			}
			return command.Build{
				Streams: streams, Patterns: patterns,
				Output: c.String("o"), Targets: c.StringSlice("target"), Emit: c.StringSlice("emit"), JSON: c.Bool("json"),
				Depfile: c.String("depfile"), Check: c.Bool("check"), Explain: c.Bool("explain"),
			}.Run(c.Context)
		},
	}
}

func runCommand(streams command.Streams) *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "call one export and print its results as JSON", ArgsUsage: "PACKAGE FUNC [name=VALUE | name=@FILE | @FILE ...]",
		Description: "Values are JSON, and files are JSON, .npy, .npz, .safetensors or CSV. A bare @FILE gives each\nparameter that it names, and FILE:NAME picks a column or member. Given no values, it reads one\nJSON object from standard input.\n\n" +
			"   aotc run ./model Slope x=[1,2,3]\n   aotc run ./model Slope x=@survey.csv:height\n   aotc run -o fit.npz ./model Fit @data.npz rate=0.1\n" +
			"   aotc run --debug-nans ./model Fit @data.npz rate=10\n   aotc run --profile ./model Fit @data.npz rate=0.1",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "target", Value: "native", Usage: "run on `TARGET`: " + oneOf("run target")},
			&cli.BoolFlag{Name: "debug-nans", Usage: "interpret, and fail if a result holds a NaN, saying where it came from"},
			&cli.BoolFlag{Name: "profile", Usage: "print the source lines that cost most, on standard error"},
			&cli.StringFlag{Name: "profile-out", Usage: "profile, and write `FILE` for go tool pprof"},
			&cli.DurationFlag{Name: "profile-time", Value: command.DefaultProfileTime, Usage: "profile, repeating the call for `TIME`"},
			&cli.StringFlag{Name: "o", Usage: "write the results to `FILE`: .npz, .npy, .json or .csv"},
		},
		Action: func(c *cli.Context) error {
			args, err := arguments(c, 2, math.MaxInt)
			if err != nil {
				return err
			}
			target := c.String("target")
			if c.Bool("debug-nans") && !c.IsSet("target") {
				target = "interp"
			}
			var profiling *command.Profiling
			if c.Bool("profile") || c.IsSet("profile-out") || c.IsSet("profile-time") {
				profiling = &command.Profiling{Output: c.String("profile-out"), Time: c.Duration("profile-time")}
			}
			return command.Run{
				Streams: streams, Package: args[0], Func: args[1], Values: args[2:], Target: target, DebugNaNs: c.Bool("debug-nans"),
				Output: c.String("o"), Profiling: profiling,
			}.Run(c.Context)
		},
	}
}

func showCommand(streams command.Streams) *cli.Command {
	return &cli.Command{
		Name: "show", Usage: "describe the signatures, kernels and scratch memory of exports", ArgsUsage: "PACKAGE [FUNC]",
		Description: "For a GPU it gives each kernel's blocks and threads, and warns of one that cannot fill the card.\n\n   aotc show ./model\n   aotc show --target cuda ./model\n   aotc show --stage simplified ./model Slope",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "stage", Usage: "print the program at `STAGE`: " + oneOf("show stage")},
			&cli.StringSliceFlag{Name: "target", Usage: "describe the code for `TARGETS`: " + oneOf("show target") + " (default: those of aotc.toml)"},
		},
		Action: func(c *cli.Context) error {
			args, err := arguments(c, 1, 2)
			if err != nil {
				return err
			}
			return command.Show{Streams: streams, Package: args[0], Func: c.Args().Get(1), Stage: c.String("stage"), Targets: c.StringSlice("target")}.Run(c.Context)
		},
	}
}

func importCommand(streams command.Streams) *cli.Command {
	return &cli.Command{
		Name: "import", Usage: "make an export of each function that JAX has serialised", ArgsUsage: "FILE.jax...",
		Description: "Writes a Go file beside each, which embeds it: my_model.jax gives the export MyModel.\nTo make such a file, in Python:\n\n" +
			"   x = jax.ShapeDtypeStruct(jax.export.symbolic_shape(\"n, 3\"), \"float32\")\n" +
			"   exported = jax.export.export(jax.jit(f), platforms=[\"cpu\"])(x)\n" +
			"   pathlib.Path(\"my_model.jax\").write_bytes(exported.serialize())\n\nThen:\n\n" +
			"   aotc import -o model my_model.jax\n   aotc build ./model",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "o", Usage: "copy the files to the package in `DIR` (default: where each is)"},
		},
		Action: func(c *cli.Context) error {
			files, err := arguments(c, 1, math.MaxInt)
			if err != nil {
				return err
			}
			return command.Import{Streams: streams, Files: files, Output: c.String("o")}.Run()
		},
	}
}
