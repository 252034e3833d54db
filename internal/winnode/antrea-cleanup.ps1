# Has Antrea's network removed at shutdown. Left in place, its bridge keeps the adapter after a restart.
$ErrorActionPreference = 'Stop'
$cleanup = 'C:\k\joinery\antrea-shutdown.ps1'
New-Item -ItemType Directory -Force -Path 'C:\k\joinery' | Out-Null
Set-Content -Path $cleanup -Value @'
$clean = 'C:\k\antrea\Clean-AntreaNetwork.ps1'
if (Test-Path $clean) {
    Stop-Service antrea-agent -ErrorAction SilentlyContinue
    & $clean
}
'@

function Set-Key($Path, $Values) {
    if (-not (Test-Path $Path)) { New-Item -Path $Path -Force | Out-Null }
    foreach ($name in $Values.Keys) {
        $type = if ($Values[$name] -is [int]) { 'DWord' } elseif ($Values[$name] -is [byte[]]) { 'Binary' } else { 'String' }
        Set-ItemProperty -Path $Path -Name $name -Type $type -Value $Values[$name]
    }
}

# Only a Group Policy script holds the shutdown until it has ended.
$store = "$env:SystemRoot\System32\GroupPolicy\Machine"
New-Item -ItemType Directory -Force -Path "$store\Scripts\Shutdown" | Out-Null
foreach ($branch in 'Scripts', 'State\Machine\Scripts') {
    $policy = "HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion\Group Policy\$branch\Shutdown\0"
    Set-Key $policy @{
        'GPO-ID' = 'LocalGPO'; 'SOM-ID' = 'Local'; FileSysPath = $store; PSScriptOrder = 2
        DisplayName = 'Local Group Policy'; GPOName = 'Local Group Policy'
    }
    # The image's own scripts keep their places.
    $slot = 0
    while ((Test-Path "$policy\$slot") -and (Get-ItemProperty "$policy\$slot").Script -ne $cleanup) { $slot++ }
    Set-Key "$policy\$slot" @{ Script = $cleanup; Parameters = ''; IsPowershell = 1; ExecTime = [byte[]]::new(16) }
}
