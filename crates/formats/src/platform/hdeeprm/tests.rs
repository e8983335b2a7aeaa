use jobtrace_model::{Platform, Result};
use serde_json::{Value, json};

use super::{Files, write};
use crate::{Source, platform::simgrid};

fn catalogs() -> [Value; 3] {
    let processor = |cores, clock, watts| json!({"cores": cores, "clock_rate": clock, "dpflops_per_cycle": 4, "mem_bw": 32, "power": watts});
    [
        json!({"_doc": "text", "pair": {"processors": [{"type": "slow", "number": 1}, {"type": "fast", "number": 1}], "memory": {"capacity": 16}}}),
        json!({"slow": processor(2, 1, 80), "fast": processor(1, 4, 100)}),
        json!({"wire": {"bandwidth": "1Gbps"}}),
    ]
}

fn clusters() -> Value {
    let links = json!({"type": "wire", "latency": "3us"});
    let cluster =
        |number| json!({"id": "same", "nodes": [{"type": "pair", "number": number}], "local_links": links});
    json!({"clusters": [cluster(2), cluster(1)], "global_links": links})
}

fn parse(files: impl IntoIterator<Item = Value>) -> Result<Platform> {
    let mut all = Files::default();
    for file in files {
        all.add(Source::new("test", std::io::Cursor::new(file.to_string()))?, "/nowhere/test".as_ref())?;
    }
    all.finish()
}

#[test]
fn the_hierarchy_is_numbered_across_clusters_and_reads_back() {
    let platform = parse(catalogs().into_iter().chain([clusters()])).unwrap();
    let mut out = Vec::new();
    write(&platform, &mut out).unwrap();
    let hierarchy: Value = serde_json::from_slice(&out).unwrap();
    let totals = ["total_clusters", "total_nodes", "total_processors", "total_cores", "reference_speed"];
    assert_eq!(totals.map(|key| hierarchy[key].as_f64().unwrap()), [2.0, 3.0, 6.0, 9.0, 8.0]);
    let last = &hierarchy["clusters"][1]["nodes"][0];
    assert_eq!((&last["id"], &last["max_mem"]), (&json!(2), &json!(16_000)));
    let processor = json!({"id": 5, "max_mem_bw": 32.0, "gflops_per_core": 16.0, "power_per_core": 100.0, "first_core": 8, "cores": 1});
    assert_eq!(last["processors"][1], processor);
    assert_eq!(parse([hierarchy]).unwrap(), platform);
}

#[test]
fn each_core_is_a_host_with_four_pstates() {
    let mut out = Vec::new();
    simgrid::write(&parse(catalogs().into_iter().chain([clusters()])).unwrap(), None, &mut out).unwrap();
    let xml = String::from_utf8(out).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    let host = r#"<host id="cor_7" pstate="3" speed="4.000Gf, 3.000Gf, 0.001f, 0.001f"> <prop id="wattage_per_state" value="40.000:40.000, 40.000:40.000, 10.000:10.000, 2.000:2.000"/>"#;
    let route = r#"<route src="cor_7" dst="rou_1" symmetrical="NO"> <link_ctn id="udl_2" direction="UP"/>"#;
    assert!(xml.contains(host) && xml.contains(route), "{xml}");
}

#[test]
fn a_missing_or_bad_type_is_named() {
    let error = parse([clusters()]).unwrap_err().to_string();
    assert_eq!(error, "test, global_links.type: network_types.json was not found");
    let mut catalogs = catalogs();
    catalogs[1]["fast"]["cores"] = json!("one");
    let error = parse(catalogs.into_iter().chain([clusters()])).unwrap_err().to_string();
    assert_eq!(error, "test, \"fast\".cores: \"one\" is not a number from 1 to 1000000");
}
