package promises

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/joinery/joinery/internal/cli"
)

// jsonOutput lists the fields that each command can print. They come from the types that it gives
// to Output.Print, because a sample run would miss every field that its input leaves empty.
func jsonOutput(dir string, root *cobra.Command) (Set, error) {
	loaded, err := load(dir, ".")
	if err != nil {
		return nil, err
	}
	set := Set{}
	var errs []error
	for cmd := range commands(root) {
		if flag := cmd.Flags().Lookup("output"); flag == nil || reflect.TypeOf(flag.Value) != reflect.TypeFor[*cli.Output]() {
			continue
		}
		calls := printCalls(loaded[0], bodyOf(loaded[0], cmd), map[ast.Node]bool{})
		if len(calls) == 0 {
			errs = append(errs, fmt.Errorf("%s has -o, and no call of Output.Print was found from its RunE", cmd.CommandPath()))
		}
		for _, call := range calls {
			fields := jsonFields{set, cmd.CommandPath() + " "}
			switch result := loaded[0].TypesInfo.Types[call.Args[0]]; {
			case types.IsInterface(result.Type):
				errs = append(errs, fmt.Errorf("%s: give Output.Print a concrete type, so that its fields can be recorded", loaded[0].Fset.Position(call.Pos())))
			case !result.IsNil():
				errs = append(errs, fields.value("", pointee(result.Type), nil))
			}
			report := loaded[0].TypesInfo.TypeOf(call.Fun).(*types.Signature).Params().At(1) //nolint:forcetypeassert // It is called.
			errs = append(errs, fields.value(".findings", report.Type(), nil))
		}
	}
	return set, errors.Join(errs...)
}

// bodyOf returns the source of the command's RunE, or nil.
func bodyOf(pkg *packages.Package, cmd *cobra.Command) (innermost ast.Node) {
	if cmd.RunE == nil {
		return nil
	}
	entry := reflect.ValueOf(cmd.RunE).Pointer()
	path, line := runtime.FuncForPC(entry).FileLine(entry)
	for _, file := range pkg.Syntax {
		for node := range ast.Preorder(file) {
			switch node.(type) {
			case *ast.FuncDecl, *ast.FuncLit:
				start, end := pkg.Fset.Position(node.Pos()), pkg.Fset.Position(node.End())
				if filepath.Base(start.Filename) == filepath.Base(path) && start.Line <= line && line <= end.Line {
					innermost = node
				}
			}
		}
	}
	return innermost
}

// printCalls returns the calls of Output.Print in a function, and in those of the package that it uses.
func printCalls(pkg *packages.Package, function ast.Node, seen map[ast.Node]bool) (calls []*ast.CallExpr) {
	if function == nil || seen[function] {
		return nil
	}
	seen[function] = true
	for node := range ast.Preorder(function) {
		switch node := node.(type) {
		case *ast.CallExpr:
			if callee := typeutil.StaticCallee(pkg.TypesInfo, node); callee != nil && callee.FullName() == "(*"+reflect.TypeFor[cli.Output]().PkgPath()+".Output).Print" {
				calls = append(calls, node)
			}
		case *ast.Ident:
			if used, ok := pkg.TypesInfo.Uses[node].(*types.Func); ok && used.Pkg() == pkg.Types {
				calls = append(calls, printCalls(pkg, declarationOf(pkg, used), seen)...)
			}
		}
	}
	return calls
}

func declarationOf(pkg *packages.Package, function *types.Func) ast.Node {
	for _, file := range pkg.Syntax {
		if i := slices.IndexFunc(file.Decls, func(d ast.Decl) bool { return d.Pos() <= function.Pos() && function.Pos() < d.End() }); i >= 0 {
			return file.Decls[i]
		}
	}
	return nil
}
