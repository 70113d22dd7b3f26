package wheel

import (
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"nodewheel/exe/native"
	"nodewheel/internal/files"
	"nodewheel/internal/problems"
	"nodewheel/internal/progress"
	"nodewheel/internal/secrets"
	"nodewheel/internal/setting"
	"nodewheel/wheel/archive"
)

// refuseSecrets stops the build if a wheel's file holds a credential that publishes, or looks like a secret. Leaving
// the file out would be a guess, since the package asks for it. named are the files that the config names one by one,
// which may look like secrets. The app's own files, plain or packed, are checked by package closure instead.
func (p *pythonPackage) refuseSecrets(members []archive.File, named []string) error {
	credentials := secrets.Publishing()
	var refusals []error
	var doubtful []string
	for _, f := range members {
		isNamed := f.Source != "" && slices.ContainsFunc(named, func(file string) bool { return files.Same(file, f.Source) })
		refusals = append(refusals, f.Read(func(content *io.SectionReader) error {
			if err := credentials.Refuse(f.Name, content); err != nil {
				return err
			}
			if isNamed || files.MatchAny(p.allowSecrets, f.Name) {
				return nil
			}
			isSecret, err := mayBeSecret(f.Name, content)
			if isSecret {
				doubtful = append(doubtful, f.Name)
			}
			return err
		}))
	}
	if len(doubtful) > 0 {
		refusals = append(refusals, setting.Errorf(p.key+".allow-secrets", "the wheel of %s would have these files, which "+
			"may hold credentials:%s\nKeep them out of the package. To ship one that is no secret, list it here, "+
			"as in allow-secrets = [%s]", p.core.Name, progress.List(doubtful), strconv.Quote(doubtful[0])))
	}
	return problems.Join(refusals...)
}

func mayBeSecret(name string, content *io.SectionReader) (bool, error) {
	isSecretFolder := func(folder string) bool { return slices.Contains(secrets.Folders, folder) }
	switch {
	case slices.ContainsFunc(strings.Split(path.Dir(name), "/"), isSecretFolder):
		return true, nil
	case secrets.ListsSources(path.Base(name)): // A package that ships a lock file needs it, so only its content counts.
		text, err := io.ReadAll(io.NewSectionReader(content, 0, content.Size()))
		return secrets.PasswordLine(text, strings.Contains(name, "/node_modules/")) > 0, err
	case secrets.IsKnownPath(name):
		return true, nil
	}
	head := make([]byte, native.SniffLen)
	n, _ := content.ReadAt(head, 0) // The search reports a file that cannot be read.
	isReadme := strings.HasSuffix(name, ".dist-info/METADATA")
	if isReadme || native.Sniff(head[:n]) || !secrets.IsSearchedForKeys(name) {
		return false, nil
	}
	return secrets.HoldsPrivateKey(name, content)
}
