// Package pwshtest runs real PowerShell for tests.
package pwshtest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/test/testenv"
)

// Run runs a script in dir, which is also its home, and returns its output. Telemetry and update checks are off.
func Run(t *testing.T, dir, script string) string {
	t.Helper()
	path := filepath.Join(dir, "test.ps1")
	require.NoError(t, os.WriteFile(path, []byte("$ErrorActionPreference = 'Stop'\n"+script), 0o600))
	pwsh := testenv.Program(t, "pwsh")
	cmd := exec.CommandContext(t.Context(), pwsh, "-NoProfile", "-NonInteractive", "-File", path)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "LANG=C.UTF-8", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
		"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_CLI_TELEMETRY_OPTOUT=1",
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s%s", out, &stderr)
	return string(out)
}

// SyntaxErrors returns what PowerShell's parser says of the scripts, which is nothing if they are sound.
func SyntaxErrors(t *testing.T, scripts ...string) string {
	t.Helper()
	dir := t.TempDir()
	data, err := json.Marshal(scripts)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "scripts.json"), data, 0o600))
	return Run(t, dir, `
foreach ($script in Get-Content -Raw scripts.json | ConvertFrom-Json) {
    $problems = $null
    [void][Management.Automation.Language.Parser]::ParseInput($script, [ref]$null, [ref]$problems)
    $problems | ForEach-Object { "$_" }
}`)
}
