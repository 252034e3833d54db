//go:build linux

package manual_test

import (
	"errors"
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/joinery/joinery/test/manual"
	"github.com/joinery/joinery/test/testenv"
)

const module = "github.com/joinery/joinery"

// checkUnrun checks what it can of lines that need a cloud, a cluster, root or minutes.
func (c *checkout) checkUnrun(t *testing.T, script string) error {
	commands, err := manual.Commands(script)
	errs := []error{err}
	for _, words := range commands {
		if words[0] == "sudo" && len(words) > 1 {
			words = words[1:]
		}
		switch name, args := path.Base(words[0]), words[1:]; name {
		case "joinery", "karpenter-provider":
			errs = append(errs, acceptsFlags(t, c.program(t, name), args))
		case "kubectl", "kubeadm", "helm":
			errs = append(errs, acceptsFlags(t, testenv.Program(t, name), args), c.checkChartValues(args))
		case "make":
			errs = append(errs, c.checkMake(args))
		case "go":
			errs = append(errs, c.checkGoCommand(t, args))
		default:
			if !slices.Contains(localTools, name) {
				t.Logf("only the syntax is checked of: %s", strings.Join(words, " "))
			}
		}
	}
	return errors.Join(errs...)
}

// acceptsFlags relies on cobra, which parses the other flags before it obeys --help, and then does nothing else.
func acceptsFlags(t *testing.T, program string, args []string) error {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	// Twice, since a last flag that lacks its value would take the first.
	cmd := exec.CommandContext(t.Context(), program, append(slices.Clone(args), "--help", "--help")...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	if output, err := cmd.CombinedOutput(); err != nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("%s %s: %s", path.Base(program), strings.Join(args, " "), strings.Join(lines[max(0, len(lines)-3):], "\n"))
	}
	return nil
}

func (c *checkout) checkChartValues(args []string) error {
	values, err := c.read("examples/karpenter-provider/chart/values.yaml")
	for i := 1; i < len(args) && err == nil; i++ {
		setting, _, _ := strings.Cut(args[i], "=")
		for key := range strings.SplitSeq(setting, ".") {
			if isVariable := key == strings.ToUpper(key); args[i-1] == "--set" && !isVariable && !regexp.MustCompile(`(?m)^ *`+regexp.QuoteMeta(key)+`:`).MatchString(values) {
				err = fmt.Errorf("the chart has no value %s", setting)
			}
		}
	}
	return err
}

func (c *checkout) checkMake(args []string) error {
	makefile, err := c.read("Makefile")
	errs := []error{err}
	for _, arg := range args {
		name, _, isVariable := strings.Cut(arg, "=")
		if isVariable && !strings.Contains(makefile, "$("+name+")") || !isVariable && !strings.Contains(makefile, "\n"+name+":") {
			errs = append(errs, fmt.Errorf("the Makefile has no %s", name))
		}
	}
	return errors.Join(errs...)
}

func (c *checkout) checkGoCommand(t *testing.T, args []string) error {
	var errs []error
	for i, arg := range args {
		dir, _, _ := strings.Cut(strings.Replace(arg, module, ".", 1), "@")
		if dir != "." && !strings.HasPrefix(dir, "./") {
			continue
		}
		tree, isTree := strings.CutSuffix(dir, "/...")
		inPackage := func(name string) bool {
			return path.Dir(name) == path.Clean(tree) || isTree && strings.HasPrefix("./"+name, tree+"/")
		}
		if !c.anySource(func(name, _ string) bool { return inPackage(name) }) {
			errs = append(errs, fmt.Errorf("there is no package %s", arg))
		} else if args[0] == "run" && slices.Contains(ourPrograms, path.Base(dir)) {
			return acceptsFlags(t, c.program(t, path.Base(dir)), args[i+1:])
		}
	}
	for i := 1; i < len(args); i++ {
		if selects := args[i-1] == "-run" || args[i-1] == "-bench"; selects && !c.hasTest(args[i]) {
			errs = append(errs, fmt.Errorf("%s %s selects nothing", args[i-1], args[i]))
		}
	}
	return errors.Join(errs...)
}

var testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Benchmark|Example|Fuzz)\w*)\(`)

// hasTest reports whether a pattern of go test selects something, or is the usual one for nothing.
func (c *checkout) hasTest(selection string) bool {
	top, _, _ := strings.Cut(selection, "/")
	wanted, err := regexp.Compile(top)
	return top == "^$" || err == nil && c.anySource(func(_, source string) bool {
		return slices.ContainsFunc(testFunction.FindAllStringSubmatch(source, -1), func(match []string) bool { return wanted.MatchString(match[1]) })
	})
}
