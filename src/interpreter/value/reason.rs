//! Why a value is not exact.

use serde::Serialize;

macro_rules! reasons {
    (legal { $($legal:ident $legal_text:literal,)* } undefined { $($bad:ident $bad_text:literal,)* }) => {
        /// A freedom that the specifications give a device, or a kind of undefined behaviour.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Reason {
            $($legal,)*
            $($bad,)*
        }

        impl Reason {
            pub(super) const ALL: &[Self] = &[$(Self::$legal,)* $(Self::$bad,)*];

            pub fn is_undefined(self) -> bool {
                matches!(self, $(Self::$bad)|*)
            }

            /// Words that follow the name of the instruction.
            pub(in crate::interpreter) fn text(self) -> &'static str {
                match self {
                    $(Self::$legal => $legal_text,)*
                    $(Self::$bad => $bad_text,)*
                }
            }
        }
    };
}

impl Reason {
    /// Whether it is an access outside a resource, which only robustness makes safe on a device.
    pub fn is_stray_access(self) -> bool {
        matches!(self, Self::OutOfBounds | Self::TexelOutOfRange | Self::SampleOutOfRange)
    }
}

reasons! {
    legal {
        Rounding "may be rounded or rearranged in more than one way",
        Approximation "need only be approximate",
        Amplification "multiplies an earlier rounding error by a large factor",
        PossibleOverflow "may overflow if its expression is rounded or ordered in another way",
        RelaxedOverflow "has RelaxedPrecision, so its value or a step on the way to it may overflow in 16 bits",
        Underflow "may underflow if its factors are multiplied in another order",
        Discontinuity "turns a rounding error into a jump, as its operand lies at a threshold",
        UnboundedError "has no bound on its error for this operand",
        RelaxedPrecision "has RelaxedPrecision, which allows 16 bits",
        NotFinite "makes a NaN or an infinity from finite operands",
        ConvertedNotFinite "makes a NaN or an infinity that is then converted to an integer",
        NotFiniteOperand "takes a NaN or an infinity, which a compiler may assume away",
        SignOfZero "gives a zero that may have either sign",
        DomainEdge "has an operand that rounding may take out of its domain",
        Interpolation "is interpolated with the device's own precision",
        Filtering "is filtered with the device's own precision",
        Derivative "may take its difference in either row or column of the quad",
        Subgroup "depends on how the device forms subgroups",
        SubgroupSize "depends on the subgroup size",
        Reconvergence "depends on which invocations run it together, and the shader does not ask for maximal reconvergence",
        FlatInput "may differ from one primitive of a draw to the next",
        BesideUndefined "takes an inexact field out of a word that is partly undefined",
        AtomicOrder "depends on the order in which invocations reach an atomic",
        DeviceAddress "depends on where the device puts a buffer",
        DeviceChoice "gives a value that the device chooses",
        Unwritten "is never written",
    }
    undefined {
        Uninitialized "reads a variable that was never set",
        UndefinedValue "takes an undefined value",
        UnwrittenOutput "is an output that is left unwritten",
        UnreadOutput "is not always set, which is a fault only if what follows reads it",
        DivisionByZero "divides by zero",
        SignedOverflow "overflows a signed integer",
        UnsignedOverflow "overflows in spite of NoUnsignedWrap",
        NegativeRemainder "has a negative operand, which Vulkan leaves undefined",
        ShiftOutOfRange "shifts by the operand's width or more",
        BitFieldOutOfRange "names bits beyond the operand's width",
        ConversionOutOfRange "converts a value that the result cannot hold",
        OutsideDomain "has an operand outside its domain",
        IndexOutOfRange "has an index out of range",
        OutOfBounds "reaches past the end of its buffer",
        Misaligned "uses a misaligned address",
        TexelOutOfRange "names a texel or a level that the image lacks",
        SampleOutOfRange "names a sample that the image lacks",
        DataRace "races with another invocation",
        DivergentBarrier "is not reached by all invocations of the workgroup together",
        DivergentDerivative "needs a neighbour in the quad that is not running it",
        DivergentDescriptor "indexes descriptors with a divergent value, without NonUniform",
        InactiveInvocation "reads from an invocation that is inactive or absent",
        DivergentOperand "needs an operand that is the same throughout the subgroup",
        TooManyOutputs "emits more than the shader declares",
        Unreachable "is reached",
    }
}
