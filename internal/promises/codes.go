package promises

import (
	"go/ast"
	"go/constant"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"
)

var codeSyntax = regexp.MustCompile(`^[a-z]+\.[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

// findingCodes lists the string literals that are spelled as a code, and have the prefix of one that is given straight to a Report.
// A code often reaches its Report through a table or a helper, so calls alone would miss some.
func findingCodes(loaded []*packages.Package) Set {
	var literals []string
	prefixes := map[string]bool{}
	for _, pkg := range loaded {
		code := func(e ast.Expr) string {
			if value := pkg.TypesInfo.Types[e].Value; value != nil && value.Kind() == constant.String && codeSyntax.MatchString(constant.StringVal(value)) {
				return constant.StringVal(value)
			}
			return ""
		}
		for _, file := range pkg.Syntax {
			for node := range ast.Preorder(file) {
				switch node := node.(type) {
				case *ast.BasicLit:
					literals = append(literals, code(node))
				case *ast.CallExpr:
					if method, ok := node.Fun.(*ast.SelectorExpr); ok && len(node.Args) > 0 && addsFinding.MatchString(method.Sel.Name) {
						prefixes[prefixOf(code(node.Args[0]))] = true
					}
				}
			}
		}
	}
	set := Set{}
	for _, literal := range literals {
		if literal != "" && prefixes[prefixOf(literal)] {
			set.add(literal)
		}
	}
	return set
}

var addsFinding = regexp.MustCompile(`^Add(Error|Warning|Info)$`)

func prefixOf(code string) string {
	prefix, _, _ := strings.Cut(code, ".")
	return prefix
}
