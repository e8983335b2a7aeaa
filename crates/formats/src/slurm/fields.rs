//! The fields of `sacct`, and what each may hold.

use crate::{cells::is_missing, delimited::position};

/// What a field's text is like, which tells where it ends when the delimiter is inside another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// `7`, `7_3.batch`, `7_[1,3]`.
    Id,
    /// A count, a size, an exit code or a length of time.
    Figure,
    Date,
    State,
    /// A name with no space or comma.
    Word,
    /// Such names, separated by commas.
    Words,
    Hosts,
    /// `cpu=1,mem=2G`.
    Tres,
    /// Anything that begins with `/`.
    Path,
    /// Anything at all.
    Free,
    /// What follows the last delimiter under `sacct -p`.
    Nothing,
}

/// The fields of releases 14.11 to 26.05. One that is not 10 wide by default has its width.
const FIELDS: [(Shape, &str); 10] = [
    (Shape::Id, "JobID%12 JobIDRaw%12"),
    (Shape::Date, "Submit%19 Eligible%19 Start%19 End%19"),
    (Shape::State, "State"),
    (
        Shape::Figure,
        "AllocCPUS AllocNodes AssocID%7 AveCPU AveCPUFreq AveDiskRead%14 AveDiskWrite%14 AvePages AveRSS AveVMSize \
         ConsumedEnergy%14 ConsumedEnergyRaw%17 CPUTime CPUTimeRAW DBIndex%21 DerivedExitCode%15 Elapsed ElapsedRaw \
         ExitCode%8 GID%6 MaxDiskRead%12 MaxDiskReadTask%15 MaxDiskWrite%12 MaxDiskWriteTask%16 MaxPages%8 \
         MaxPagesTask%14 MaxRSS MaxRSSTask MaxVMSize MaxVMSizeTask%14 MinCPU MinCPUTask NCPUS NNodes%8 NTasks%8 \
         Planned PlannedCPU PlannedCPURAW%13 Priority QOSRAW%6 ReqCPUS%8 ReqMem ReqNodes%8 ReservationId%8 Reserved \
         Restarts%8 ResvCPU ResvCPURAW SegmentSize%11 Suspended SystemCPU Timelimit TimelimitRaw TotalCPU UID%6 UserCPU \
         WCKeyID",
    ),
    (
        Shape::Word,
        "Account BlockID%16 Cluster Exclusive%14 FailedNode%8 Group%9 Layout%9 MaxDiskReadNode%15 MaxDiskWriteNode%16 \
         MaxPagesNode%12 MaxRSSNode MaxVMSizeNode%14 McsLabel%12 MinCPUNode OriginalSLUID%14 OverSubscribe%14 QOS \
         ReqCPUFreq ReqCPUFreqGov%13 ReqCPUFreqMax%13 ReqCPUFreqMin%13 Reservation%20 SLUID%14 User%9 WCKey",
    ),
    (Shape::Words, "AllocGRES%12 Flags%19 Licenses Partition QOSREQ ReqGRES%12 ReqReservation%20"),
    (Shape::Hosts, "NodeList%15"),
    (
        Shape::Tres,
        "AllocTRES ReqTRES TRESUsageInAve%14 TRESUsageInMax%14 TRESUsageInMaxNode%18 TRESUsageInMaxTask%18 \
         TRESUsageInMin%14 TRESUsageInMinNode%18 TRESUsageInMinTask%18 TRESUsageInTot%14 TRESUsageOutAve%15 \
         TRESUsageOutMax%15 TRESUsageOutMaxNode%19 TRESUsageOutMaxTask%19 TRESUsageOutMin%15 TRESUsageOutMinNode%19 \
         TRESUsageOutMinTask%19 TRESUsageOutTot%15",
    ),
    (Shape::Path, "Container%19 WorkDir%20"),
    (
        Shape::Free,
        "AdminComment%15 Comment%14 Constraints%19 Extra%14 JobName Reason%22 StdErr%20 StdIn%20 StdOut%20 \
         SubmitLine%20 SystemComment%15",
    ),
];

/// One column of a dump.
#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: String,
    pub shape: Shape,
    pub width: usize,
    /// Whether `sacct` has a field of exactly this name.
    pub known: bool,
}

fn with_width(text: &str) -> (&str, Option<usize>) {
    let (name, width) = text.split_once('%').unwrap_or((text, ""));
    (name.trim(), width.trim().trim_start_matches('-').parse::<u16>().ok().map(usize::from))
}

impl Field {
    /// The field that `sacct -o` takes `text` for: in any letter case, perhaps cut short, perhaps with `%WIDTH`.
    pub fn named(text: &str) -> Self {
        let (name, width) = with_width(text);
        let letters = name.replace([' ', '_'], "");
        let all =
            || FIELDS.iter().flat_map(|(shape, names)| names.split(' ').map(|it| (*shape, with_width(it))));
        let exact = all().find(|(_, (known, _))| known.eq_ignore_ascii_case(&letters));
        let begins = |known: &str| known.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name));
        let short = || {
            all()
                .filter(|(_, (known, _))| name.len() > 2 && begins(known))
                .min_by_key(|(_, (known, _))| known.len())
        };
        let other = (if name.is_empty() { Shape::Nothing } else { Shape::Free }, (name, None));
        let (shape, (name, usual)) = exact.or_else(short).unwrap_or(other);
        Self { name: name.to_owned(), shape, width: width.or(usual).unwrap_or(10), known: exact.is_some() }
    }
}

/// The names of these fields for a dialect. A field that stands twice counts once.
pub(super) fn names(fields: &[Field]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for field in fields {
        names.push(match field.name.as_str() {
            name if position(&names, name).is_some() => String::new(),
            // It is why a job last waited, where our `reason` is why it never ran.
            "Reason" => "pending_reason".to_owned(),
            name => name.to_owned(),
        });
    }
    names
}

impl Shape {
    pub fn is_free(self) -> bool {
        matches!(self, Self::Free | Self::Path)
    }

    /// Whether a cell of this shape may begin with `token`, which holds no delimiter.
    pub fn begins_with(self, token: &[u8]) -> bool {
        let token = token.trim_ascii();
        let Some(first) = token.first() else { return true };
        let is_word = || !token.contains(&b' ') && !token.contains(&b'=');
        match self {
            Self::Id => first.is_ascii_digit() && is_word(),
            Self::Figure => {
                first.is_ascii_digit() && is_word()
                    || is_missing(token)
                    || token.eq_ignore_ascii_case(b"UNLIMITED")
            }
            Self::Date => {
                token.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3 && !token.contains(&b'=')
                    || is_missing(token)
            }
            Self::State => {
                crate::cells::parse_state(token).is_some() || token.iter().all(u8::is_ascii_uppercase)
            }
            Self::Word | Self::Words => is_word(),
            Self::Hosts => is_word() || token == b"None assigned",
            Self::Tres => token.contains(&b'=') && !token.contains(&b' '),
            Self::Path => *first == b'/',
            Self::Free => true,
            Self::Nothing => false,
        }
    }
}
