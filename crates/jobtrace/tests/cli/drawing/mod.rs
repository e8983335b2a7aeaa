//! Figures and reports. The report's page is tested in a browser, from `crates/plot/page`.

mod figures;
mod reports;

use crate::sandbox::Sandbox;

const SMALL: &str = "job_id,name,user,queue,state,submit,start,end,cpus,allocation
11,train,alice,long,completed,0,0,4000,4,0-3
12,tune,<b>&\u{1},short,failed,100,1000,6000,4,4-7
13,test,bob,short,completed,200,6000,10000,6,0-1 4-7
";

fn small() -> Sandbox {
    Sandbox::new().with("small.csv", SMALL)
}

fn attribute(element: &str, name: &str) -> f64 {
    element.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap().parse().unwrap()
}

/// All the text of a picture, once it is known that none overlaps or is cut off.
#[track_caller]
fn legible(svg: &str) -> Vec<&str> {
    let (width, height) = (attribute(svg, "width"), attribute(svg, "height"));
    let mut seen: Vec<([f64; 4], &str)> = Vec::new();
    for element in svg.lines().filter(|line| line.starts_with("<text")) {
        let [x, y, size, length] = ["x", "y", "font-size", "textLength"].map(|name| attribute(element, name));
        let area = match element.contains("rotate(") {
            true => [x - 0.75 * size, y - length, x + 0.2 * size, y],
            false => [x, y - 0.75 * size, x + length, y + 0.2 * size],
        };
        let text = element.split(['>', '<']).nth(2).unwrap();
        let title = seen.first().map(|first| first.1);
        assert!(
            area[0] >= 0.0 && area[1] >= 0.0 && area[2] <= width && area[3] <= height,
            "{text} is cut off in {title:?}"
        );
        let under = seen
            .iter()
            .find(|(it, _)| it[0] < area[2] && area[0] < it[2] && it[1] < area[3] && area[1] < it[3]);
        assert!(under.is_none(), "{text} overlaps {under:?} in {title:?}");
        seen.push((area, text));
    }
    assert!(!svg.lines().any(|line| line.starts_with("<path") && line.contains("NaN")));
    seen.into_iter().map(|(_, text)| text).collect()
}
