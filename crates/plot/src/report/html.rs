//! The markup of the page. All text goes in through [`Escaped`].

use jobtrace_model::{Column, Kind, Result, Table, Unit, human};
use serde_json::Value;

use super::{Part, Section, pack::Blobs};
use crate::{
    Figure, Picture, Scale,
    kinds::measure::{heading, scale_of},
    render::svg::{self, Escaped},
};

const STYLE: &str = include_str!("../../page/style.css");
const SCRIPTS: [&str; 8] = [
    include_str!("../../page/src/data.js"),
    include_str!("../../page/src/words.js"),
    include_str!("../../page/src/view.js"),
    include_str!("../../page/src/levels.js"),
    include_str!("../../page/src/jobs.js"),
    include_str!("../../page/src/gantt.js"),
    include_str!("../../page/src/tables.js"),
    include_str!("../../page/src/main.js"),
];
/// The browser itself then refuses any request to the network.
const POLICY: &str =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";
/// A longer table would make the page slow to open.
pub(super) const MOST_ROWS: usize = 2000;

#[derive(Default)]
pub(super) struct Html {
    body: String,
    titles: Vec<String>,
}

impl Html {
    /// Adds markup as it is.
    pub fn raw(&mut self, markup: &str) {
        self.body.push_str(markup);
    }

    pub fn element(&mut self, tag: &str, attributes: &str, text: &str) {
        self.raw(&format!("<{tag}{attributes}>{}</{tag}>", Escaped(text)));
    }

    pub fn remark(&mut self, text: &str) {
        self.element("p", " class=\"remark\"", text);
    }

    pub fn begin_section(&mut self, title: &str) {
        if !self.titles.is_empty() {
            self.raw("</section>\n");
        }
        self.raw(&format!("<section id=\"part-{}\">", self.titles.len()));
        self.element("h2", "", title);
        self.titles.push(title.to_owned());
    }

    pub fn section(&mut self, section: &Section) -> Result<()> {
        self.begin_section(&section.title);
        let is_figure = |part: &Part| matches!(part, Part::Figure(_));
        for parts in section.parts.chunk_by(|one, other| is_figure(one) && is_figure(other)) {
            self.raw(if is_figure(&parts[0]) { "<div class=\"figures\">" } else { "<div>" });
            parts.iter().try_for_each(|part| self.part(part))?;
            self.raw("</div>\n");
        }
        Ok(())
    }

    pub fn part(&mut self, part: &Part) -> Result<()> {
        match part {
            Part::Text(text) => self.element("p", "", text),
            Part::List(items) => {
                self.raw("<ul>");
                items.iter().for_each(|item| self.element("li", "", item));
                self.raw("</ul>");
            }
            Part::Table(title, table) => self.table(title, table),
            Part::Figure(figure) => self.figure(figure)?,
        }
        Ok(())
    }

    /// A figure shrinks a little on a narrow screen, and then scrolls.
    fn figure(&mut self, figure: &Figure) -> Result<()> {
        let scene = figure.scene(Picture::Svg)?;
        self.raw(&format!("<figure style=\"--width:{}px\">{}</figure>", scene.width, svg::encode(&scene)));
        Ok(())
    }

    /// Each cell holds its exact value beside the one that is shown, to sort and download by.
    pub fn table(&mut self, title: &str, table: &Table) {
        self.raw("<div class=\"table\"><div class=\"bar\">");
        self.element("h3", "", title);
        let title = Escaped(title);
        self.raw(&format!(
            "<button type=\"button\" aria-label=\"Download CSV: {title}\">Download CSV</button></div>\
             <div class=\"scroll\" tabindex=\"0\" role=\"region\" aria-label=\"{title}\"><table><thead><tr>"
        ));
        let is_text =
            |column: &Column| matches!(column.kind(), Kind::Text | Kind::Numbers(Unit::Id | Unit::Flag));
        for (name, column) in table.columns() {
            let class = if is_text(column) { " class=\"text\"" } else { "" };
            self.raw(&format!("<th scope=\"col\" data-name=\"{}\"{class}>", Escaped(name)));
            self.element("button", " type=\"button\"", &heading(name));
            self.raw("</th>");
        }
        self.raw("</tr></thead><tbody>");
        let scales: Vec<Scale> = table.names().map(|name| scale_of(table, name)).collect();
        for row in 0..table.len().min(MOST_ROWS) {
            self.raw("<tr>");
            for ((_, column), scale) in table.columns().zip(&scales) {
                let exact = column.show(row, &table.clock);
                match column.to_f64(row).filter(|_| !is_text(column) && !matches!(scale, Scale::Time(_))) {
                    Some(value) => self.element(
                        "td",
                        &format!(" data-value=\"{}\"", Escaped(&exact)),
                        &scale.show(value),
                    ),
                    None => self.element("td", "", &exact),
                }
            }
            self.raw("</tr>\n");
        }
        self.raw("</tbody></table></div></div>");
        if table.len() > MOST_ROWS {
            let [shown, all] = [MOST_ROWS, table.len()].map(|rows| human::count(rows as u64));
            self.remark(&format!("The table has the first {shown} of {all} rows."));
        }
    }

    /// The bulky data comes last, so that the text shows while it is still being read.
    pub fn finish(self, title: &str, data: &Value, blobs: &Blobs) -> String {
        let title = Escaped(title);
        let link = |(at, title): (usize, &String)| format!("<a href=\"#part-{at}\">{}</a>", Escaped(title));
        let links: String = self.titles.iter().enumerate().map(link).collect();
        let mut page = format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\
             <link rel=\"icon\" href=\"data:,\"><title>{title}</title><style>{STYLE}</style></head>\n\
             <body><header><div class=\"bar\"><h1>{title}</h1>\
             <button type=\"button\" id=\"theme\" aria-pressed=\"false\">Dark</button></div>\
             <nav aria-label=\"Sections\">{links}</nav></header>\n<main>{}</section></main>\n\
             <div id=\"tip\" role=\"tooltip\" hidden></div>\n\
             <script type=\"application/json\" id=\"data\">{}</script>\n",
            self.body,
            data.to_string().replace('<', "\\u003c"),
        );
        blobs.write(&mut page);
        page + "<script>\n\"use strict\";\n" + &SCRIPTS.concat() + "</script></body></html>\n"
    }
}
