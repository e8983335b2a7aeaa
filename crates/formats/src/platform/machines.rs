//! The machine lists of the public GPU traces.

use jobtrace_model::{Error, Milli, NodeGroup, Notes, Platform, Result, Unit};

use crate::{ParseOptions, Sheet, Source};

/// What a column says of a machine.
#[derive(Clone, Copy)]
enum Holds {
    Name,
    Cpus,
    MilliCpus,
    Gpus,
    GpuType,
    Gibibytes,
    Mebibytes,
    Queue,
    Count,
}

use Holds::*;

/// A list, by its columns.
pub(super) struct List(&'static [(&'static str, Holds)]);

const PAI: List = List(&[
    ("machine", Name),
    ("gpu_type", GpuType),
    ("cap_cpu", Cpus),
    ("cap_mem", Gibibytes),
    ("cap_gpu", Gpus),
]);
const ALIBABA_2023: List = List(&[
    ("sn", Name),
    ("cpu_milli", MilliCpus),
    ("memory_mib", Mebibytes),
    ("gpu", Gpus),
    ("model", GpuType),
]);
/// Its GPUs are known only by their memory.
const PHILLY: List = List(&[("machineId", Name), ("number of GPUs", Gpus), ("single GPU mem", GpuType)]);
const PHILLY_VCS: List = List(&[("vc", Queue), ("node num", Count)]);

impl List {
    /// The list that begins with `head`, and whether it has a header.
    pub fn of(head: &[u8]) -> Option<(&'static Self, bool)> {
        let headed = [&PAI, &ALIBABA_2023, &PHILLY, &PHILLY_VCS]
            .into_iter()
            .find(|it| Sheet::has_columns(head, &it.names()));
        let first =
            head.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).find(|line| !line.is_empty())?;
        let cells: Vec<&[u8]> = first.split(|byte| b",;\t".contains(byte)).collect();
        let is_number = |cell: &&[u8]| Unit::Milli.parse(cell.trim_ascii()).is_some();
        let is_pai = cells.len() == 5 && !is_number(&cells[1]) && cells[2..].iter().all(is_number);
        headed.map(|list| (list, true)).or(is_pai.then_some((&PAI, false)))
    }

    fn names(&self) -> Vec<&'static str> {
        self.0.iter().map(|(name, _)| *name).collect()
    }

    /// Reads it. Nodes of virtual clusters have `gpus_per_node`, which the list does not state.
    pub fn read(
        &self,
        source: Source,
        has_header: bool,
        gpus_per_node: Option<Milli>,
        notes: &mut Notes,
    ) -> Result<Platform> {
        let fields = (!has_header).then(|| self.names().into_iter().map(str::to_owned).collect());
        let sheet = Sheet::read(source, &self.names(), &ParseOptions { fields, ..ParseOptions::default() })?;
        let columns: Vec<_> = self.0.iter().map(|(name, holds)| (name, holds, sheet.text(name))).collect();
        let mut platform = Platform::default();
        for (row, line) in sheet.lines.iter().enumerate() {
            let mut group = NodeGroup { count: 1, ..NodeGroup::default() };
            for (name, holds, cells) in &columns {
                let cell = cells.get(row).unwrap_or_default().trim();
                holds.set(&mut group, cell).map_err(|problem| {
                    Error::input(format!("{} is not {problem}", Error::quote(cell)))
                        .in_column(name)
                        .at_line(*line)
                        .hint("correct the cell, or delete the row")
                })?;
            }
            if group.gpus.is_none() {
                group.gpus = Some(gpus_per_node.unwrap_or_else(|| {
                    notes.add("the virtual clusters have nodes of 8 GPUs, as in Helios; --gpus-per-node changes that");
                    Milli::whole(8)
                }));
            }
            group.gpu_type.take_if(|_| group.gpus == Some(Milli::ZERO));
            let names = std::mem::take(&mut group.names);
            let alike = |last: &&mut NodeGroup| {
                (last.cpus, last.gpus, last.memory, &last.gpu_type)
                    == (group.cpus, group.gpus, group.memory, &group.gpu_type)
            };
            match platform.groups.last_mut().filter(alike).filter(|_| !names.is_empty()) {
                Some(last) => {
                    last.count += 1;
                    last.names.extend(names);
                }
                None => platform.groups.push(NodeGroup { names, ..group }),
            }
        }
        Ok(platform)
    }
}

impl Holds {
    /// Fails with what the cell should have been.
    fn set(self, group: &mut NodeGroup, cell: &str) -> Result<(), &'static str> {
        let amount = || cell.parse::<Milli>().map_err(|_| "a number");
        let memory =
            |unit: &str| format!("{cell}{unit}").parse().map(Some).map_err(|_| "an amount of memory");
        match self {
            Name if cell.is_empty() || cell.contains([' ', ',', '(', ')', '[', ']']) => {
                return Err("a host name");
            }
            Name => group.names = vec![cell.to_owned()],
            Cpus => group.cpus = Some(amount()?),
            MilliCpus => group.cpus = Some(Milli(amount()?.0 / 1000)),
            Gpus => group.gpus = Some(amount()?),
            GpuType => group.gpu_type = (!cell.is_empty()).then(|| cell.to_owned()),
            Gibibytes => group.memory = memory("GiB")?,
            Mebibytes => group.memory = memory("MiB")?,
            Queue => group.queues = vec![cell.to_owned()],
            Count => group.count = cell.parse().map_err(|_| "a number of nodes")?,
        }
        Ok(())
    }
}
