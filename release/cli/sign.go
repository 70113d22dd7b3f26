package cli

import (
	"context"

	"github.com/spf13/cobra"

	"nodewheel/internal/progress"
	"nodewheel/release"
	"nodewheel/release/sign"
)

func (s *session) signCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sign [DIR]",
		Short: "sign the Windows and macOS programs in finished wheels",
		Long: `Runs the commands under [sign] on each unsigned program in the wheels in DIR
(default: dist-python). If all are then signed and otherwise unchanged, it
replaces the wheels and their records. It builds nothing.

Two signings give different bytes, so keep the signed wheels until the release
is complete.`,
		Example: examples("sign", "sign downloads"),
		Args:    folderOfWheels,
		RunE: s.onProject(func(ctx context.Context, project *release.Project, args []string) error {
			signed, err := project.Sign(ctx, s.path(first(args)))
			if err != nil {
				return err
			}
			return s.printSigned(signed)
		}),
	}
}

func (s *session) printSigned(signed []sign.Program) error {
	var lines, untimed []string
	var rows [][]string
	for _, program := range signed {
		line := program.Wheel + ": " + program.Member
		lines, rows = append(lines, line), append(rows, []string{program.Wheel, program.Member})
		if !program.Timestamped {
			untimed = append(untimed, line)
		}
	}
	if err := s.result(map[string]any{"signed": append([]sign.Program{}, signed...)}, lines...); err != nil {
		return err
	}
	if len(signed) == 0 {
		s.notef("No wheel holds an unsigned program that [sign] has a command for.")
		return nil
	}
	if len(untimed) > 0 {
		s.warn("these signatures have no timestamp, so they end when the certificate does. Give the signing command " +
			"a timestamp server, and build and sign again:" + progress.List(untimed))
	}
	return s.ci.WriteSummary("Signed", []string{"wheel", "program"}, rows)
}
