// Package problems gathers errors, so that one run reports all that is wrong.
package problems

import (
	"errors"
)

// Join is errors.Join, but it says each thing once: several targets often fail for one cause.
func Join(errs ...error) error {
	var distinct []error
	said := map[string]bool{}
	for _, err := range errs {
		for _, part := range Split(err) {
			message := part.Error()
			if !said[message] {
				distinct, said[message] = append(distinct, part), true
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

// Reword gives each problem other words. errors.Is still finds its cause, but errors.As does not, so that what
// rewords an error by its type does so only once.
func Reword(err error, words func(problem error) string) error {
	var all []error
	for _, problem := range Split(err) {
		all = append(all, reworded{message: words(problem), cause: problem})
	}
	return Join(all...)
}

type reworded struct {
	message string
	cause   error
}

func (r reworded) Error() string        { return r.message }
func (r reworded) Is(target error) bool { return errors.Is(r.cause, target) }

type list []error

func (l list) Error() string   { return errors.Join(l...).Error() }
func (l list) Unwrap() []error { return l }
