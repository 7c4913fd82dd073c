//! Reads the table of the switches that released compilers obey.

#[derive(Clone, Copy)]
pub struct DriverSwitch {
    compiler: &'static str,
    group: &'static str,
    pub variable: &'static str,
    pub value: &'static str,
}

fn all() -> impl Iterator<Item = DriverSwitch> {
    let rows = include_str!("driver_switches.tsv").lines().filter(|line| !line.starts_with('#'));
    rows.filter_map(|row| match Vec::from_iter(row.split('\t'))[..] {
        [compiler, group, variable, value, _] => {
            Some(DriverSwitch { compiler, group, variable, value })
        }
        _ => None,
    })
}

/// The sets of switches that can be on together, for a device's name or a test command.
pub fn groups_for(compiler: &str) -> Vec<Vec<DriverSwitch>> {
    let own = Vec::from_iter(all().filter(|switch| compiler.contains(switch.compiler)));
    own.chunk_by(|a, b| a.group == b.group).map(<[_]>::to_vec).collect()
}

/// The values that the table has for a variable.
pub fn known_switches(variable: &str) -> Vec<String> {
    all().filter(|it| it.variable == variable).map(|it| it.value.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_a_device_gets_only_its_own() {
        let rows = include_str!("driver_switches.tsv").lines().filter(|it| !it.starts_with('#'));
        assert_eq!(all().count(), rows.count());
        let groups = groups_for("AMD Radeon RX 6800 (RADV NAVI21)");
        assert_eq!(
            Vec::from_iter(groups.iter().map(|it| it[0].variable)),
            ["ACO_DEBUG", "RADV_DEBUG", "RADV_PERFTEST"]
        );
        assert!(groups_for("NVIDIA GeForce RTX 4090").is_empty());
    }
}
