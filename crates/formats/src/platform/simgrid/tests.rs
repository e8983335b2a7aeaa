use jobtrace_model::{Notes, Platform, Result, power::Watts};

use super::{Hosts, read, write};
use crate::Source;

fn parse(text: impl Into<String>) -> Result<Platform> {
    read(Source::new("test", std::io::Cursor::new(text.into()))?, &mut Notes::default())
}

fn written(platform: &Platform, hosts: Option<Hosts>) -> String {
    let mut out = Vec::new();
    write(platform, hosts, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn hosts(platform: &Platform) -> Vec<(String, u32, f64, Watts)> {
    let of = |group: &jobtrace_model::NodeGroup| {
        let processor = group.hardware.processors[0];
        (group.names.join(" "), processor.cores, processor.gflops, group.hardware.watts.unwrap_or_default())
    };
    platform.groups.iter().map(of).collect()
}

const XML: &str = r#"<?xml version='1.0'?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="world" routing="Full">
  <host id="master_host" speed="100Mf"/>
  <host id="disks" speed="1f"><prop id="role" value="storage"/></host>
  <host id="a&lt;&amp;&quot;b" speed="100Mf, 50Mf, 1e-9f" pstate="1" core="2">
    <prop id="wattage_per_state" value="90:95:190, 80:85:160, 9:9:9"/><prop id="sleep_pstates" value="2:0:1"/>
  </host>
  <cluster id="c" prefix="n" suffix=".org" radical="0-1,7" speed="2gigaflops" core="4" bw="1GBps" lat="5us">
    <prop id="watt_per_state" value="100:200"/><prop id="watt_off" value="10"/>
  </cluster>
</zone></platform>"#;

#[test]
fn hosts_and_clusters_are_read_and_written_back() {
    let expected = [
        ("a<&\"b".to_owned(), 2, 0.05, Watts { idle: 80.0, busy: 160.0, asleep: 9.0 }),
        ("n0.org n1.org n7.org".to_owned(), 4, 2.0, Watts { idle: 100.0, busy: 200.0, asleep: 10.0 }),
    ];
    let platform = parse(XML).unwrap();
    assert_eq!(hosts(&platform), expected);
    let text = written(&platform, None);
    assert_eq!(hosts(&parse(&*text).unwrap()), expected);
    assert!(text.contains(r#"bandwidth="1GBps" latency="5us""#), "{text}");
}

#[test]
fn pstates_that_are_not_used_need_no_watts_and_a_master_may_be_a_cabinet() {
    let master = r#"<cabinet id="m" prefix="master_host" suffix="" radical="0-0" speed="1Gf"/>"#;
    let text = XML.replace(", 9:9:9", "").replace(r#"<host id="master_host" speed="100Mf"/>"#, master);
    let platform = parse(text).unwrap();
    assert_eq!(
        (platform.nodes(), hosts(&platform)[0].3),
        (4, Watts { idle: 80.0, busy: 160.0, asleep: 0.0 })
    );
}

#[test]
fn cores_as_hosts_share_their_nodes_watts() {
    let cores = hosts(&parse(written(&parse(XML).unwrap(), Some(Hosts::Core))).unwrap());
    assert_eq!(
        cores[0],
        ("a<&\"b/0 a<&\"b/1".to_owned(), 1, 0.05, Watts { idle: 40.0, busy: 80.0, asleep: 4.5 })
    );
}

#[test]
fn a_bad_host_is_refused_at_its_line() {
    for (good, bad, message) in [
        ("2gigaflops", "2GHz", "line 8, <cluster>: `speed` is \"2GHz\""),
        ("0-1,7", "0-4000000000", "line 8, <cluster>: there are over 2000000 hosts"),
        ("pstate=\"1\"", "pstate=\"3\"", "line 5, <host>: `pstate` is \"3\""),
        (", 80:85:160, 9:9:9", "", "line 6, <prop>"),
        ("<host id=\"master_host\" speed=\"100Mf\"/>", "<include file=\"b.xml\"/>", "never opened"),
    ] {
        let error = parse(XML.replace(good, bad)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
