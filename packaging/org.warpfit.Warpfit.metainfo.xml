<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.warpfit.Warpfit</id>
  <name>Warpfit</name>
  <summary>Fit spots, curves and correlation maps, and plan trials</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Warpfit is a workbench for scientists whose statistics take too long. It fits single-molecule spots, curves and X-ray
      photon correlation maps, and simulates the power of Bayesian clinical trials, on every CPU core or on NVIDIA GPUs.
    </p>
  </description>
  <launchable type="desktop-id">org.warpfit.Warpfit.desktop</launchable>
  <provides>
    <binary>warpfit</binary>
    <binary>warpfit-cli</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
