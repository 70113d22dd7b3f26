package release

import (
	"context"
	"fmt"
	"path/filepath"

	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/release/output"
	"nodewheel/release/sign"
	"nodewheel/wheel/audit"
)

// Sign has the commands under [sign] sign the programs in a folder's wheels, and lists those that they signed. The
// wheels and their records are replaced only if all went well. The folder may hold a part of a release.
func (p *Project) Sign(ctx context.Context, dir string) (signed []sign.Program, err error) {
	dir = p.WheelDir(dir)
	switch {
	case !p.Config.Sign.IsSet():
		return nil, setting.Errorf("sign", `there is no signing command; under [sign], set windows or macos = "COMMAND {file}"`)
	case p.wheelsErr != nil:
		return nil, p.wheelsErr
	case len(p.ownWheels(dir)) == 0:
		return nil, noWheelsError(dir)
	}
	out, err := output.Open(ctx, dir, output.Wheels)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	var paths []string
	for _, name := range p.ownWheels(dir) {
		paths = append(paths, filepath.Join(dir, name.String()))
	}
	// New records would vouch for a wheel that was damaged before.
	before, err := soundWheels(ctx, dir, paths)
	if err != nil {
		return nil, fmt.Errorf("%s is not fit to sign:\n%w", dir, err)
	}
	var staged []string
	for _, w := range sign.Select(before, p.Config.Sign.Command) {
		signer := sign.Signer{Command: p.Config.Sign.Command(w.Platform), Dir: p.Config.Dir}
		programs, err := signer.Sign(ctx, w, out.Stage)
		if err != nil {
			return nil, fmt.Errorf("%w\nNo wheel was changed", err)
		}
		if len(programs) > 0 {
			signed, staged = append(signed, programs...), append(staged, filepath.Join(out.Stage, programs[0].Wheel))
		}
	}
	if _, err := soundWheels(ctx, out.Stage, staged); err != nil {
		return nil, fmt.Errorf("the signed wheels failed their check, so no wheel was changed:\n%w", err)
	}
	if err := out.RecordSigning(staged); err != nil {
		return nil, err
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return signed, out.Commit()
}

// soundWheels audits each of a folder's wheels by itself.
func soundWheels(ctx context.Context, dir string, paths []string) ([]*audit.Report, error) {
	report, err := audit.Wheels(ctx, paths, audit.Options{NoUpload: true})
	if err != nil {
		return nil, err
	}
	holdToSums(dir, report)
	return report.Wheels, report.Err()
}

// requireSigned refuses wheels that [sign] is for, and that have not been signed.
func (p *Project) requireSigned(report *audit.SetReport) error {
	var unsigned []string
	for _, w := range sign.Select(report.Wheels, p.Config.Sign.Command) {
		members, err := w.Unsigned()
		if err != nil {
			return err
		}
		for _, member := range members {
			unsigned = append(unsigned, filepath.Base(w.Path)+": "+member)
		}
	}
	if len(unsigned) == 0 {
		return nil
	}
	return fmt.Errorf("[sign] is set, but these programs are not signed; run `nodewheel sign` first:%s",
		progress.List(unsigned))
}
