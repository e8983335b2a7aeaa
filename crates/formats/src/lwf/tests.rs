use std::io::Cursor;

use jobtrace_model::{Resource, Result, Trace};

use crate::{Format, ParseOptions, Source, annotate, read};

fn source(text: &str) -> Source {
    Source::new("test", Cursor::new(text.to_owned())).unwrap()
}

fn parse(text: &str) -> Result<Trace> {
    read(source(text), None, &ParseOptions::default())
}

fn written(trace: &Trace, format: &str, columns: &str) -> String {
    let columns: Option<Vec<String>> =
        (!columns.is_empty()).then(|| columns.split(',').map(str::to_owned).collect());
    let mut out = Vec::new();
    Format::for_output("-".as_ref(), Some(format))
        .unwrap()
        .write_trace(trace, columns.as_deref(), &mut out)
        .unwrap();
    String::from_utf8(out).unwrap()
}

fn cells(trace: &Trace, columns: &str) -> Vec<String> {
    written(trace, "csv", columns).lines().skip(1).map(str::to_owned).collect()
}

const LEASES: &str = r#"<?xml version="1.0"?>
<lease-workload name="mixed">
  <description>Four kinds &amp; two sets</description>
  <attributes><attr name="load" value="high"/></attributes>
  <site><resource-types names="CPU Memory"/><nodes>
    <node-set numnodes="2"><res type="CPU"><instance amount="100"/><instance amount="100"/></res>
      <res type="Memory" amount="4096"/></node-set>
    <node-set numnodes="1"><res type="CPU" amount="100"/><res type="Memory" amount="1024"/></node-set>
  </nodes></site>
  <lease-requests>
    <lease-request arrival="00:00:01.50"><realduration time="00:10:00"/>
      <lease id="7" user="3" preemptible="yes">
        <nodes><node-set numnodes="2"><res type="CPU" amount="50"/><res type="Memory" amount="512"/>
          <res type="Disk" amount="9"/></node-set></nodes>
        <start/><duration time="1:00:00:00"/><software><disk-image id="a&lt;b.img" size="600"/></software>
        <extra><attr name="rate" value="10.0"/></extra>
      </lease></lease-request>
    <lease-request arrival="00:01:00"><lease id="8" preemptible="false">
      <nodes><node-set numnodes="1"><res type="CPU" amount="200"/></node-set>
        <node-set numnodes="2"><res type="CPU" amount="100"/></node-set></nodes>
      <start><now/></start><duration time="00:01:00"/><software><none/></software></lease></lease-request>
    <lease-request arrival="00:02:00"><lease id="9" preemptible="false">
      <nodes><node-set numnodes="1"><res type="CPU" amount="100"/></node-set></nodes>
      <start><exact time="01:00:00"/></start><duration time="00:01:00"/></lease></lease-request>
    <lease-request arrival="00:03:00"><lease id="10" preemptible="false">
      <nodes><node-set numnodes="1"><res type="CPU" amount="100"/></node-set></nodes>
      <start><exact time="01:00:00"/></start><duration time="00:01:00"/><deadline time="02:00:00"/>
    </lease></lease-request>
  </lease-requests>
</lease-workload>"#;

#[test]
fn every_kind_of_lease_is_read_with_its_site() {
    let trace = parse(LEASES).unwrap();
    assert_eq!(
        cells(
            &trace,
            "job_id,lease,submit,requested_start,deadline,runtime,time_limit,instances,cpus,memory_mib"
        ),
        [
            "7,best_effort,1.5,,,600,86400,2,1,1024",
            "8,immediate,60,,,60,60,3,4,",
            "9,reservation,120,3600,,60,60,1,1,",
            "10,deadline,180,3600,7200,60,60,1,1,",
        ]
    );
    let rest = cells(&trace, "user,preemptible,image,image_mib,rate,res_Disk,shapes");
    assert_eq!(rest[..2], ["3,true,a<b.img,600,10.0,9,", ",false,,,,,1:cpus=2 2:cpus=1"]);
    let platform = trace.platform.unwrap();
    assert_eq!((platform.nodes(), platform.total(Resource::Cpus)), (3, Some(5000)));
}

#[test]
fn leases_read_back_as_written() {
    let trace = parse(LEASES).unwrap();
    let text = written(&trace, "lwf", "");
    let again = parse(&text).unwrap();
    assert_eq!(written(&again, "csv", ""), written(&trace, "csv", ""));
    assert_eq!((&again.header, &again.platform), (&trace.header, &trace.platform));
    assert!(!text.contains("SWF_"), "{text}");
}

#[test]
fn swf_comes_back_with_every_job_and_field() {
    let swf = "; UnixStartTime: 1000\n; TimeZoneString: Europe/Paris\n; MaxProcs: 8\n; Note: <kept> & whole\n\
        1 0 5 100 4 99.5 300 2 200 1500 1 7 8 9 2 3 -1 -1\n\
        2 10 3 -1 -1 -1 -1 4 60 -1 5 7 -1 -1 -1 -1 -1 -1\n\
        3 20 0 0 1 -1 -1 -1 -1 -1 0 -1 -1 -1 -1 -1 1 30\n\
        4 30.125 -1 -1 -1 -1 -1 2 50 -1 -1 1 1 1 1 1 -1 -1\n\
        5 40 1 30 2 -1 -1 2 10 -1 1 1 1 1 1 1 -1 -1\n\
        5 40 1 10 2 -1 -1 2 10 -1 2 1 1 1 1 1 -1 -1\n\
        5 -1 7 20 2 -1 -1 2 10 -1 3 1 1 1 1 1 -1 -1\n\
        6 50 9 12 -1 -1 -1 0 10 -1 5 1 1 1 1 1 -1 -1\n";
    let trace = parse(swf).unwrap();
    let lwf = written(&trace, "lwf", "");
    assert_eq!(written(&parse(&lwf).unwrap(), "swf", ""), written(&trace, "swf", ""));
    assert_eq!(lwf.matches("<lease ").count(), 4);
    let first = r#"<lease-request arrival="00:00:00.00"><realduration time="00:01:40.00"/><lease id="1" preemptible="false" user="7"><nodes><node-set numnodes="2"><res amount="100" type="CPU"/><res amount="1" type="Memory"/>"#;
    assert!(lwf.contains(first) && lwf.contains(r#"arrival="00:00:30.125""#), "{lwf}");
    assert!(lwf.contains(r#"<node-set numnodes="8"><res amount="100" type="CPU"/>"#), "{lwf}");
}

#[test]
fn the_old_text_format_numbers_its_leases() {
    let trace =
        parse("# a comment\n0 -1 60 30 4 2 1024 5 'a.img' 600\n\n-5 100 60 60 1 1 512 0 b.img 0\n").unwrap();
    assert_eq!(
        cells(&trace, "job_id,lease,preemptible,requested_start,runtime,cpus,memory_mib,res_Disk,image"),
        ["1,best_effort,true,,30,8,4096,5,a.img", "2,reservation,false,100,60,1,512,,b.img"]
    );
}

#[test]
fn annotations_count_from_arrival_and_match_by_id_or_position() {
    let mut trace = parse(LEASES).unwrap();
    let annotations = r#"<lease-annotations><attributes/>
        <lease-annotation><software><none/></software><extra><attr name="rate" value="2"/></extra></lease-annotation>
        <lease-annotation id="8"><start><exact time="+00:10:00"/></start><deadline time="+01:00:00"/></lease-annotation>
        <lease-annotation id="9"><start/></lease-annotation><lease-annotation id="99"/></lease-annotations>"#;
    annotate(&mut trace, source(annotations)).unwrap();
    assert_eq!(
        cells(&trace, "lease,requested_start,deadline,image,rate"),
        ["best_effort,,,,2", "deadline,660,3660,,", "best_effort,,,,", "deadline,3600,7200,,"]
    );
    assert_eq!(trace.notes.iter().last(), Some("1 annotation matched no job"));
}

#[test]
fn a_bad_lease_is_refused_at_its_line_or_skipped() {
    for (good, bad, message) in [
        (r#""00:02:00""#, r#""2m""#, r#"line 22, <lease-request>: `arrival` is "2m""#),
        (
            r#"numnodes="2"><res type="CPU" amount="50""#,
            r#"numnodes="-2"><res type="CPU" amount="50""#,
            "line 13, <node-set>",
        ),
        (r#"<duration time="1:00:00:00"/>"#, "", "line 11, <lease-request>: it needs"),
        ("<now/>", "<soon/>", "line 21, <soon>: this is no kind of start"),
    ] {
        let text = LEASES.replace(good, bad);
        let error = parse(&text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        let skipping = ParseOptions { skip_bad_rows: true, ..ParseOptions::default() };
        assert_eq!(read(source(&text), None, &skipping).unwrap().len(), 3);
    }
}
