// Package problems gathers errors, so that one run reports all that is wrong.
package problems

import (
	"errors"
	"slices"
)

// Join is errors.Join, but it says each thing once: several targets often fail for one cause.
func Join(errs ...error) error {
	var distinct []error
	for _, err := range errs {
		for _, part := range Split(err) {
			saysTheSame := func(other error) bool { return other.Error() == part.Error() }
			if !slices.ContainsFunc(distinct, saysTheSame) {
				distinct = append(distinct, part)
			}
		}
	}
	switch len(distinct) {
	case 0:
		return nil
	case 1:
		return distinct[0]
	}
	return list(distinct)
}

// Split undoes Join.
func Split(err error) []error {
	if joined, ok := err.(list); ok { //nolint:errorlint // A list below other words is part of one problem.
		return joined
	}
	if err == nil {
		return nil
	}
	return []error{err}
}

type list []error

func (l list) Error() string   { return errors.Join(l...).Error() }
func (l list) Unwrap() []error { return l }
