{{/*
Expands one file of dashboards/ into Grafana's model, as YAML. A file holds rows of panels, which
share a row's width equally. A panel has a type (stat, timeseries or table), a title, a description,
a unit, and queries by legend. A table's one query is named for its value column.
*/}}
{{- define "kubesnag.dashboard" -}}
uid: {{ .uid }}
title: {{ quote .title }}
description: {{ quote .description }}
tags: [kubesnag]
schemaVersion: 39
graphTooltip: 1
refresh: 30s
time: {from: now-3h, to: now}
annotations: {list: []}
links:
  - {title: kubesnag, type: dashboards, tags: [kubesnag], icon: dashboard, tooltip: "",
     asDropdown: false, targetBlank: false, includeVars: true, keepTime: true}
templating:
  list:
    - {type: datasource, name: datasource, label: Data source, query: prometheus}
    {{- range $label, $series := .variables }}
    - type: query
      name: {{ $label }}
      label: {{ title $label }}
      datasource: {type: prometheus, uid: "${datasource}"}
      query: {{ printf "label_values(%s, %s)" $series $label | quote }}
      refresh: 2
      sort: 1
      multi: true
      includeAll: true
      # Also matches a series that has no such label.
      allValue: .*
      current: {text: [All], value: [$__all]}
    {{- end }}
panels:
  {{- $id := 0 }}
  {{- $top := 0 }}
  {{- range $row := .rows }}
  {{- $width := div 24 (len $row.panels) }}
  {{- range $column, $panel := $row.panels }}
  {{- $id = add1 $id }}
  - id: {{ $id }}
    gridPos: {"x": {{ mul $column $width }}, "y": {{ $top }}, "w": {{ $width }}, "h": {{ $row.height }}}
    {{- include "kubesnag.panel" $panel | nindent 4 }}
  {{- end }}
  {{- $top = add $top $row.height }}
  {{- end }}
{{- end }}

{{- define "kubesnag.panel" -}}
{{ pick . "type" "title" "description" | toYaml }}
datasource: {type: prometheus, uid: "${datasource}"}
targets:
  {{- range $index, $legend := keys .queries | sortAlpha }}
  - refId: {{ substr $index (add1 $index | int) "ABCDEF" }}
    expr: {{ get $.queries $legend | trim | quote }}
    legendFormat: {{ quote $legend }}
    format: {{ eq $.type "table" | ternary "table" "time_series" }}
    instant: {{ ne $.type "timeseries" }}
    range: {{ eq $.type "timeseries" }}
  {{- end }}
{{- with .link }}
links:
  - {title: Details, type: link, url: "/d/{{ . }}?${__url_time_range}&${__all_variables}", tags: [], icon: dashboard,
     tooltip: "", asDropdown: false, targetBlank: false, includeVars: false, keepTime: false}
{{- end }}
{{ include (print "kubesnag.panel." .type) . }}
{{- end }}

{{/* Green at zero, and the panel's `color` above it. */}}
{{- define "kubesnag.panel.stat" -}}
options:
  reduceOptions: {calcs: [lastNotNull]}
  colorMode: {{ .color | empty | ternary "none" "value" }}
  textMode: auto
  graphMode: none
  justifyMode: auto
  orientation: auto
  wideLayout: true
  showPercentChange: false
  percentChangeColorMode: standard
fieldConfig:
  overrides: []
  defaults:
    unit: {{ .unit }}
    noValue: No data
    color: {mode: thresholds}
    thresholds:
      mode: absolute
      # The first step colours "No data", which must not look healthy.
      steps: [{value: null, color: text}, {value: 0, color: green}, {value: 1, color: {{ .color | default "text" }}}]
{{- end }}

{{- define "kubesnag.panel.timeseries" -}}
options:
  legend: {showLegend: true, displayMode: list, placement: bottom, calcs: []}
  tooltip: {mode: multi, sort: desc}
fieldConfig:
  overrides: []
  defaults:
    unit: {{ .unit }}
    min: 0
    color: {mode: palette-classic}
    custom: {lineWidth: 1, fillOpacity: 10, showPoints: never}
{{- end }}

{{/* Shows `columns` in their order, then the value. Sorts by `sortBy`, else by falling value. */}}
{{- define "kubesnag.panel.table" -}}
{{- $value := keys .queries | first -}}
options:
  frameIndex: 0
  showHeader: true
  cellHeight: sm
  sortBy: [{displayName: {{ .sortBy | default $value | quote }}, desc: {{ empty .sortBy }}}]
transformations:
  - id: organize
    options:
      excludeByName: {Time: true}
      renameByName: {Value: {{ quote $value }}}
      indexByName:
        {{- range $index, $column := append .columns "Value" }}
        {{ $column }}: {{ $index }}
        {{- end }}
fieldConfig:
  defaults:
    custom: {align: auto, inspect: false, filterable: true}
  overrides:
    # The unit is on the value alone, or a name made of digits would be formatted too.
    - matcher: {id: byType, options: number}
      properties: [{id: unit, value: {{ .unit }}}]
    {{- if has "severity" .columns }}
    - matcher: {id: byName, options: severity}
      properties:
        - {id: custom.cellOptions, value: {type: color-text}}
        - id: mappings
          value: [{type: value, options: {critical: {color: red}, warning: {color: orange}, info: {color: blue}}}]
    {{- end }}
{{- end }}
