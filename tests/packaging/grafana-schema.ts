// Grafana's own types for a dashboard, narrowed to what JSON can hold and to the panels in use.
// A dashboard is valid when `const dashboard: Dashboard = ITS_JSON` compiles.
import type * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import type * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import type * as stat from "@grafana/grafana-foundation-sdk/stat";
import type * as table from "@grafana/grafana-foundation-sdk/table";
import type * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";

// JSON has an enum's text, not the enum.
type Json<T> = T extends string ? `${T}` : T extends object ? { [Key in keyof T]: Json<T[Key]> } : T;

// The SDK leaves a panel's options, queries and custom fields open, as they depend on its type.
type Panel<Type, Options, Custom> = Omit<dashboard.Panel, "type" | "options" | "targets" | "fieldConfig"> & {
  type: Type;
  options: Options;
  targets: Omit<prometheus.Dataquery, "_implementsDataqueryVariant">[];
  fieldConfig: Omit<dashboard.FieldConfigSource, "defaults"> & {
    defaults: Omit<dashboard.FieldConfig, "custom"> & { custom?: Custom };
  };
};

export type Dashboard = Json<
  Omit<dashboard.Dashboard, "panels"> & {
    panels: (
      | Panel<"stat", stat.Options, never>
      | Panel<"table", table.Options, table.FieldConfig>
      | Panel<"timeseries", timeseries.Options, timeseries.FieldConfig>
    )[];
  }
>;
