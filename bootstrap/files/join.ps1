# Prepares this machine and starts the kubelet. The values that it works from are set above.
$ErrorActionPreference = 'Stop'
$own = 'C:\k\joinery'

# The user's scripts get a process of their own, so that nothing in them can end the join.
function Invoke-UserScript($Name) {
    if (-not (Test-Path "$own\$Name.ps1")) { return }
    $ErrorActionPreference = 'Continue'
    & (Get-Process -Id $PID).Path -NoProfile -NonInteractive -ExecutionPolicy Bypass -File (Convert-Path "$own\$Name.ps1")
    if ($LASTEXITCODE -ne 0) { Write-Warning "joinery: the $Name script ended with status $LASTEXITCODE" }
}

function Invoke-OwnScript($Name) {
    if (Test-Path "$own\$Name.ps1") { & "$own\$Name.ps1" }
}

try {
    $step = 'files'
    foreach ($folder in $own, 'C:\etc\kubernetes', 'C:\var\lib\kubelet\pki') {
        New-Item -ItemType Directory -Force -Path $folder | Out-Null
        # These hold the token and the node's key, so only SYSTEM and Administrators may read them.
        icacls.exe $folder /inheritance:r /grant:r '*S-1-5-18:(OI)(CI)F' '*S-1-5-32-544:(OI)(CI)F' | Out-Null
        if ($LASTEXITCODE -ne 0) { throw "could not protect $folder" }
    }
    foreach ($path in $files.Keys) { New-Item -ItemType File -Force -Path $path -Value $files[$path] | Out-Null }

    $step = 'machine'
    Invoke-OwnScript 'block-updates'
    Invoke-OwnScript 'proxy'
    Get-ChildItem "$own\extra-ca-*.crt" | ForEach-Object { Import-Certificate -FilePath $_.FullName -CertStoreLocation 'Cert:\LocalMachine\Root' | Out-Null }
    # CNI agents read this where the node's name is not the computer's.
    [Environment]::SetEnvironmentVariable('NODE_NAME', $nodeName, 'Machine')
    Invoke-UserScript 'user'

    $step = 'runtime'
    Set-Service containerd -StartupType Automatic
    Start-Service containerd

    $step = 'kubelet'
    $kubelet = 'C:\k\kubelet.exe'
    if (-not (Test-Path $kubelet)) { $kubelet = (Get-Command kubelet.exe).Source }
    $command = '"' + $kubelet + '" ' + $kubeletArguments
    if ($service = Get-CimInstance Win32_Service -Filter "Name='kubelet'") {
        Stop-Service kubelet -Force
        $result = Invoke-CimMethod -InputObject $service -MethodName Change -Arguments @{ PathName = $command; StartMode = 'Automatic' }
        if ($result.ReturnValue -ne 0) { throw "could not change the kubelet service: code $($result.ReturnValue)" }
    } else {
        New-Service -Name kubelet -BinaryPathName $command -StartupType Automatic -DependsOn containerd | Out-Null
    }
    sc.exe failure kubelet reset= 0 actions= restart/10000 | Out-Null
    if (-not (Get-NetFirewallRule -Name kubelet -ErrorAction SilentlyContinue)) {
        New-NetFirewallRule -Name kubelet -DisplayName kubelet -Direction Inbound -Protocol TCP -LocalPort 10250 -Action Allow | Out-Null
    }
    Invoke-OwnScript 'service-proxy'
    Invoke-OwnScript 'antrea-cleanup'
    Start-Service kubelet

    $step = 'certificate'
    $deadline = (Get-Date).AddMinutes(10)
    while (-not (Test-Path 'C:\var\lib\kubelet\pki\kubelet-client-current.pem')) {
        if ((Get-Date) -gt $deadline) { throw 'the kubelet has had no certificate for ten minutes' }
        Start-Sleep -Seconds 2
    }
} catch {
    "joinery: join failed at step: ${step}: $_" | Tee-Object -FilePath "$own\status"
    exit 1
}
'joinery: kubelet started' | Tee-Object -FilePath "$own\status"
Invoke-UserScript 'post-join'
exit 0
