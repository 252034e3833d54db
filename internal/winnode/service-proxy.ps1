# A service keeps the environment of boot time, unless it has one of its own in the registry.
$variables = 'HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY' | Where-Object { Test-Path "env:$_" } | ForEach-Object { "$_=" + (Get-Item "env:$_").Value }
foreach ($service in 'containerd', 'kubelet') {
    $key = "HKLM:\SYSTEM\CurrentControlSet\Services\$service"
    if (Test-Path $key) {
        $others = (Get-ItemProperty $key).Environment | Where-Object { $_ -and $_ -notmatch '^(HTTPS?|NO)_PROXY=' }
        Set-ItemProperty -Path $key -Name Environment -Type MultiString -Value (@($others) + @($variables) | Where-Object { $_ })
    }
}
Restart-Service containerd -Force
